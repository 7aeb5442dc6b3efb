"""The HTML explorer: `data.py` computes its data, and `page.py` joins that with `assets/`."""
