"""Ways to find a counterfactual, behind one protocol."""
