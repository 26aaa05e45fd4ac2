image: app:1
readyAfter: 200ms
hookExitCode: 0
