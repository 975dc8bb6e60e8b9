"""The Streamlit shell, pages and widgets."""
