# In a run of many samples, do all the steps of a small one in one process.
#
# Needs and makes: what the rules above would for that sample. Samples that make other files than
# the first get `all_steps_2`, and so on. A run that asks for single files or rules uses none of these.

for batch in batches(PLAN):

    rule:
        name:
            batch.name
        input:
            batch.settings,
        output:
            batch.outputs,
        log:
            PLAN.path("logs/all_steps.log"),
        benchmark:
            PLAN.path("benchmarks/all_steps.tsv")
        wildcard_constraints:
            sample=batch.constraint,
        conda:
            ENVIRONMENT
        threads: batch.threads
        resources:
            mem_mb=batch.megabytes,
            runtime=batch.minutes,
        params:
            commands=batch.commands,
        shell:
            "treefit batch {params.commands:q} --threads {threads} > {log:q} 2>&1"

    batch.take_precedence()
