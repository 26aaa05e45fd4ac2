apiVersion: v2
name: full
description: A chart with every kind of workload, for test_helm.py
version: 0.1.0
