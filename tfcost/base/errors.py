"""The one error that users see."""

EXIT_ERROR = 2


class TfcostError(Exception):
    """Bad usage, bad input or a failed call. The command line prints it and exits 2."""

    def __init__(self, cause: str, *, fix: str = "", place: str = "") -> None:
        self.cause, self.fix, self.place = cause, fix, place
        what = f"{place}: {cause}" if place else cause
        stop = "" if what.endswith("?") else "."
        super().__init__(f"{what.rstrip('.')}{stop} {fix}".rstrip())


def did_you_mean(word: str, choices: "list[str] | tuple[str, ...]") -> str:
    """A question naming the nearest choice, or nothing when none is near."""
    from difflib import get_close_matches

    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(word.lower()[:200], by_lower_case, n=1)
    return f"Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""
