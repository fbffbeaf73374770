# Compare and draw each sample's trees, then sum up the run.
#
# Needs: the statuses of all other jobs.
# Makes: SAMPLE/comparison.tsv, SAMPLE/report.html and SAMPLE/figures/, then scores.tsv, report.html
# and manifest.json.

COMPARE = PLAN.step("compare")


rule compare:
    """Distances between all the trees, the reference included."""
    input:
        after=COMPARE.after,
    output:
        table=report(
            PLAN.result("comparison.tsv"),
            caption="../report/comparison.rst",
            category="Tables",
            labels={"sample": "{sample}", "file": "comparison.tsv"},
        ),
        status=COMPARE.status,
    log:
        COMPARE.log,
    benchmark:
        COMPARE.benchmark
    conda:
        ENVIRONMENT
    threads: COMPARE.threads
    resources:
        mem_mb=COMPARE.megabytes,
        runtime=COMPARE.minutes,
    params:
        settings=COMPARE.settings,
    shell:
        "treefit step compare {params.settings:q} {output.status:q} --threads {threads} 2> {log:q}"


PAGE = PLAN.step("page")


rule page:
    """The sample's scores, figures and page."""
    input:
        after=PAGE.after,
    output:
        page=report(
            PLAN.result("report.html"),
            caption="../report/page.rst",
            category="Pages",
            labels={"sample": "{sample}", "file": "report.html"},
        ),
        status=PAGE.status,
    log:
        PAGE.log,
    benchmark:
        PAGE.benchmark
    conda:
        ENVIRONMENT
    threads: PAGE.threads
    resources:
        mem_mb=PAGE.megabytes,
        runtime=PAGE.minutes,
    params:
        settings=PAGE.settings,
    shell:
        "treefit step page {params.settings:q} {output.status:q} --threads {threads} 2> {log:q}"


rule summary:
    """The whole run's scores, page and manifest. After a failure, `onerror` makes them."""
    input:
        sections=PLAN.sections(),
    output:
        page=PLAN.overall("report.html"),
        scores=report(
            PLAN.overall("scores.tsv"),
            caption="../report/scores.rst",
            category="Tables",
            labels={"sample": "all", "file": "scores.tsv"},
        ),
        manifest=report(
            PLAN.overall("manifest.json"),
            caption="../report/manifest.rst",
            category="Provenance",
            labels={"sample": "all", "file": "manifest.json"},
        ),
        status=str(PLAN.private.status("summary")),
    log:
        str(PLAN.private.log("summary")),
    benchmark:
        str(PLAN.private.benchmark("summary"))
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=PLAN.plan.summary.need.megabytes(),
        runtime=PLAN.plan.summary.need.minutes(),
    params:
        settings=PLAN.summary_settings,
    shell:
        "treefit step summary {params.settings:q} {output.status:q} 2> {log:q}"
