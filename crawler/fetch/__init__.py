"""Getting a site's resources, from the web or from a folder."""
