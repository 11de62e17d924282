"""The Streamlit app. `main` is its script."""
