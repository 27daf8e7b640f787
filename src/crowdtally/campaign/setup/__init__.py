"""Setting a campaign up in the browser: templates, forms, and edits to its files."""
