"""Functions from named files and settings to named files. A command is a thin call of one."""
