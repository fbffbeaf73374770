# Read and check each input, and compute its distances.
#
# Needs: the sample's input.
# Makes: SAMPLE/work/distances.tfm, the binary matrix that later rules map, and
# SAMPLE/distances.tsv.

CHECK = PLAN.step("check")


rule check:
    """Say what the input is and what is odd in it, and save its matrix."""
    input:
        after=CHECK.after,
        generated=PLAN.generated_input,
        bands=PLAN.bands,
    output:
        status=CHECK.status,
    log:
        CHECK.log,
    benchmark:
        CHECK.benchmark
    conda:
        ENVIRONMENT
    threads: CHECK.threads
    resources:
        mem_mb=CHECK.megabytes,
        runtime=CHECK.minutes,
    params:
        settings=CHECK.settings,
    shell:
        "treefit step check {params.settings:q} {output.status:q} --threads {threads} 2> {log:q}"


BAND = PLAN.step("band.{part}")


rule band:
    """Some rows of a matrix that is too slow for one job."""
    input:
        generated=PLAN.generated_input,
    output:
        band=temp(str(PLAN.pattern.band("{part}"))),
        status=BAND.status,
    log:
        BAND.log,
    benchmark:
        BAND.benchmark
    conda:
        ENVIRONMENT
    threads: BAND.threads
    resources:
        mem_mb=BAND.megabytes,
        runtime=BAND.minutes,
    params:
        settings=BAND.settings,
    shell:
        "treefit step band {params.settings:q} {output.status:q} --threads {threads} 2> {log:q}"


EXPORT_DISTANCES = PLAN.step("export_distances")


rule export_distances:
    """The matrix as text."""
    input:
        after=EXPORT_DISTANCES.after,
    output:
        table=PLAN.result("distances.tsv"),
        status=EXPORT_DISTANCES.status,
    log:
        EXPORT_DISTANCES.log,
    benchmark:
        EXPORT_DISTANCES.benchmark
    conda:
        ENVIRONMENT
    threads: EXPORT_DISTANCES.threads
    resources:
        mem_mb=EXPORT_DISTANCES.megabytes,
        runtime=EXPORT_DISTANCES.minutes,
    params:
        settings=EXPORT_DISTANCES.settings,
    shell:
        "treefit step export_distances {params.settings:q} {output.status:q} --threads {threads} 2> {log:q}"


REFUSAL = PLAN.step("refusal")


rule refusal:
    """Fail, with the cause, for a sample whose jobs could not be planned."""
    output:
        status=REFUSAL.status,
    log:
        REFUSAL.log,
    benchmark:
        REFUSAL.benchmark
    localrule: True
    conda:
        ENVIRONMENT
    threads: REFUSAL.threads
    resources:
        mem_mb=REFUSAL.megabytes,
        runtime=REFUSAL.minutes,
    params:
        settings=REFUSAL.settings,
    shell:
        "treefit step refusal {params.settings:q} {output.status:q} --threads {threads} 2> {log:q}"
