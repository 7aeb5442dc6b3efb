"""Opening a site, and finding its file lists and versions."""
