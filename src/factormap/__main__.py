from factormap.cli import main

main()
