"""The staff console. `routes.py` lists its pages, and `visit.py` is what each of them is given."""
