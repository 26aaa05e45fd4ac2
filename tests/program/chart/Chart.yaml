apiVersion: v2
name: shop
description: A small chart for test_helm.py
version: 0.1.0
