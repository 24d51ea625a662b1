# Put your nodes in place of host1 to host3, and alerts.yml beside this file.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: millrace
    static_configs:
      - targets: ["host1:9092", "host2:9092", "host3:9092"]
