# In a run of many samples, do all the steps of a small one in one process.
#
# Needs: the sample's input.
# Makes: what the other rules would make for that sample.

ALL_STEPS = PLAN.step("all_steps")


rule all_steps:
    """Each step that is out of date, in turn."""
    output:
        status=ALL_STEPS.status,
    log:
        ALL_STEPS.log,
    benchmark:
        ALL_STEPS.benchmark
    conda:
        ENVIRONMENT
    threads: ALL_STEPS.threads
    resources:
        mem_mb=ALL_STEPS.megabytes,
        runtime=ALL_STEPS.minutes,
    params:
        settings=ALL_STEPS.settings,
    shell:
        "treefit step all_steps {params.settings:q} {output.status:q} --threads {threads} 2> {log:q}"
