"""Find the sets of edits that flip the label, and put what real texts showed into words."""
