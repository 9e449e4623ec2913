"""One module a day, with the checks of that day's exercises."""
