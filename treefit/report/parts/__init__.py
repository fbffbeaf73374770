"""The parts of a sample's section, a module each. `section.PARTS` lists them."""
