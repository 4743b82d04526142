"""Lays a page out as HTML, for the report, the comparison and real spend."""
