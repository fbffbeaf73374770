"""One tree from many: by majority rule, or by the least summed distance to them."""
