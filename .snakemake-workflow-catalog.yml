usage:
  mandatory-flags:
    desc: The package must be installed beside Snakemake, from a clone or a git URL.
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
