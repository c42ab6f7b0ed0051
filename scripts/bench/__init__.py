"""Benchmarks. From the top of the repository: python3 -m scripts.bench --help"""
