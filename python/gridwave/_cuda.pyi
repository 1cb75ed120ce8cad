TABLE: object
VERSION: int  # of the toolkit that built it: 1000 * major + 10 * minor
