from freightfeed.pool.child import main

main()
