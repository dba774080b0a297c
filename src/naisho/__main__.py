from naisho.cli import main

main()
