# Fit each method's tree, search on from them for the best fit, and prove the bound.
#
# Needs: SAMPLE/work/distances.tfm, or the input itself where that is too large for a matrix.
# Makes: SAMPLE/trees/METHOD.nwk and METHOD.polished.nwk, unless the job's status says why the
# method was skipped, and SAMPLE/best-fit.nwk.

FIT = PLAN.step("fit.{method}")


rule fit:
    """One method's own tree and its polished tree, both scored."""
    input:
        after=FIT.after,
    output:
        status=FIT.status,
    log:
        FIT.log,
    benchmark:
        FIT.benchmark
    conda:
        ENVIRONMENT
    threads: FIT.threads
    resources:
        mem_mb=FIT.megabytes,
        runtime=FIT.minutes,
    params:
        settings=FIT.settings,
    shell:
        "treefit step fit {params.settings:q} {output.status:q} --threads {threads} 2> {log:q}"


FIT_PART = PLAN.step("fit_part.{method}.{part}")


rule fit_part:
    """A share of the roots of a method that is too slow for one job."""
    input:
        after=FIT_PART.after,
    output:
        status=FIT_PART.status,
    log:
        FIT_PART.log,
    benchmark:
        FIT_PART.benchmark
    conda:
        ENVIRONMENT
    threads: FIT_PART.threads
    resources:
        mem_mb=FIT_PART.megabytes,
        runtime=FIT_PART.minutes,
    params:
        settings=FIT_PART.settings,
    shell:
        "treefit step fit_part {params.settings:q} {output.status:q} --threads {threads} 2> {log:q}"


BEST = PLAN.step("best")


rule best:
    """The lowest error found by searching from every method's tree."""
    input:
        after=BEST.after,
    output:
        tree=report(
            PLAN.result("best-fit.nwk"),
            caption="../report/best-fit.rst",
            category="Trees",
            labels={"sample": "{sample}", "file": "best-fit.nwk"},
        ),
        status=BEST.status,
    log:
        BEST.log,
    benchmark:
        BEST.benchmark
    conda:
        ENVIRONMENT
    threads: BEST.threads
    resources:
        mem_mb=BEST.megabytes,
        runtime=BEST.minutes,
    params:
        settings=BEST.settings,
    shell:
        "treefit step best {params.settings:q} {output.status:q} --threads {threads} 2> {log:q}"


BEST_PART = PLAN.step("best_part.{part}")


rule best_part:
    """A share of the restarts of a search that is too slow for one job."""
    input:
        after=BEST_PART.after,
    output:
        status=BEST_PART.status,
    log:
        BEST_PART.log,
    benchmark:
        BEST_PART.benchmark
    conda:
        ENVIRONMENT
    threads: BEST_PART.threads
    resources:
        mem_mb=BEST_PART.megabytes,
        runtime=BEST_PART.minutes,
    params:
        settings=BEST_PART.settings,
    shell:
        "treefit step best_part {params.settings:q} {output.status:q} --threads {threads} 2> {log:q}"


BOUND = PLAN.step("bound")


rule bound:
    """An error that no tree can go below."""
    input:
        after=BOUND.after,
    output:
        status=BOUND.status,
    log:
        BOUND.log,
    benchmark:
        BOUND.benchmark
    conda:
        ENVIRONMENT
    threads: BOUND.threads
    resources:
        mem_mb=BOUND.megabytes,
        runtime=BOUND.minutes,
    params:
        settings=BOUND.settings,
    shell:
        "treefit step bound {params.settings:q} {output.status:q} --threads {threads} 2> {log:q}"
