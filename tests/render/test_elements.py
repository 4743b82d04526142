"""Markup is made of elements alone."""

from tfcost.render.web.elements import element, fragment


def test_text_and_attributes_are_escaped():
    made = element("a", "<b>&\n", element("code", '"x"'), data_label='"><img>', class_=None)
    assert made == '<a data-label="&#34;&gt;&lt;img&gt;">&lt;b&gt;&amp;\\n<code>&#34;x&#34;</code></a>'


def test_markup_that_text_was_added_to_is_text():
    bold = element("b", "x")
    for spoilt in (bold + "<i>", f"{bold}<i>", "".join([bold, "<i>"])):
        assert fragment(spoilt) == "&lt;b&gt;x&lt;/b&gt;&lt;i&gt;"
