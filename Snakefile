# `snakemake --cores 2` here runs the samples of config/config.yaml.


include: "workflow/Snakefile"


# Snakemake ignores the default target of an included file.
rule default:
    default_target: True
    input:
        rules.all.input,
    localrule: True
