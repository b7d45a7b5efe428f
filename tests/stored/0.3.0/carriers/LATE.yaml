extends: DEMO
