"""Results as charts, tables, drawings and reports. Nothing here knows of Streamlit."""
