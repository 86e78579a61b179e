"""Tables, figures and report sections of the comparisons beyond the paper."""
