"""Tables in CSV, workbooks and Parquet, and what their columns hold."""
