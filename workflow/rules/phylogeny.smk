# Give the estimate of history its support and its root, and combine each group's.
#
# Needs: the tree of the `phylogeny` method, and the alignment for the bootstrap.
# Makes: SAMPLE/phylogeny.nwk and GROUP/combined.nwk.

BOOTSTRAP = PLAN.step("bootstrap.{part}")


rule bootstrap:
    """Count the tree's splits in one batch of replicates."""
    input:
        after=BOOTSTRAP.after,
    output:
        status=BOOTSTRAP.status,
    log:
        BOOTSTRAP.log,
    benchmark:
        BOOTSTRAP.benchmark
    conda:
        ENVIRONMENT
    threads: BOOTSTRAP.threads
    resources:
        mem_mb=BOOTSTRAP.megabytes,
        runtime=BOOTSTRAP.minutes,
    params:
        settings=BOOTSTRAP.settings,
    shell:
        "treefit step bootstrap {params.settings:q} {output.status:q} --threads {threads} 2> {log:q}"


PHYLOGENY = PLAN.step("phylogeny")


rule phylogeny:
    """Add up the batches, then root and ladderise."""
    input:
        after=PHYLOGENY.after,
    output:
        tree=report(
            PLAN.result("phylogeny.nwk"),
            caption="../report/phylogeny.rst",
            category="Trees",
            labels={"sample": "{sample}", "file": "phylogeny.nwk"},
        ),
        status=PHYLOGENY.status,
    log:
        PHYLOGENY.log,
    benchmark:
        PHYLOGENY.benchmark
    conda:
        ENVIRONMENT
    threads: PHYLOGENY.threads
    resources:
        mem_mb=PHYLOGENY.megabytes,
        runtime=PHYLOGENY.minutes,
    params:
        settings=PHYLOGENY.settings,
    shell:
        "treefit step phylogeny {params.settings:q} {output.status:q} --threads {threads} 2> {log:q}"


COMBINE = PLAN.step("combine")


rule combine:
    """One tree from the phylogenies of a group's samples."""
    input:
        members=PLAN.members,
    output:
        tree=report(
            PLAN.result("combined.nwk"),
            caption="../report/combined.rst",
            category="Trees",
            labels={"sample": "{sample}", "file": "combined.nwk"},
        ),
        status=COMBINE.status,
    log:
        COMBINE.log,
    benchmark:
        COMBINE.benchmark
    conda:
        ENVIRONMENT
    threads: COMBINE.threads
    resources:
        mem_mb=COMBINE.megabytes,
        runtime=COMBINE.minutes,
    params:
        settings=COMBINE.settings,
    shell:
        "treefit step combine {params.settings:q} {output.status:q} --threads {threads} 2> {log:q}"
