# Combine the samples of a group.
#
# Needs: each member's phylogeny.nwk.
# Makes: GROUP/combined.nwk.

COMBINE = PLAN.step(
    "combine",
    Group.combining,
    of=Group,
    need=lambda group: costs.need(costs.CONSENSUS, group.taxa, threaded=True),
)


rule combine:
    """One tree from the phylogenies of a group's samples."""
    input:
        trees=COMBINE.members("phylogeny.nwk"),
        settings=COMBINE.settings,
    output:
        tree=shown("combined.nwk", "combined", "Trees"),
        summary=PLAN.path("work/combined.json"),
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
    shell:
        "treefit consensus {input.trees:q} --config {input.settings:q} -o {output.tree:q}"
        " --summary {output.summary:q}"
        " --threads {threads} 2> {log:q}"
