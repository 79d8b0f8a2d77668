"""Running a corrector over stills and streams."""
