Sizes
1622.5
0 0
1e3, 15%
4KiB	60,5 # a note
1000000;100
