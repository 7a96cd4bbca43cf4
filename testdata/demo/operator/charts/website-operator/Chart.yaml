apiVersion: v2
name: website-operator
version: 0.3.0
appVersion: 0.3.0
