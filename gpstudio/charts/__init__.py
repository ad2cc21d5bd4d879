"""Every plot, described once and without Qt. The window and the report only draw these descriptions."""
