from debatewatch.cli import main

main()
