# How the Snakemake workflow catalogue describes this workflow's use.
usage:
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
