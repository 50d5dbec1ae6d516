# An invented mix for a storage service: mostly requests, with most bytes in a few long reads.
# size in bytes, percentage of messages up to that size
80 0
256 30
1024 55
4096 70
16384 82
65536 92
262144 98
1048576 100
