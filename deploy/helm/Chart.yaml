apiVersion: v2
name: splitjudge
description: Tells a team whether a change to its LLM agent should ship.
type: application
version: 0.2.0
appVersion: 0.2.0
