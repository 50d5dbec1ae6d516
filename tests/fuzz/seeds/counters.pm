-------------------------------------------------------
Port=1 Lid=0x0005 GUID=0x0200000000000100 Device=54000 Port Name=switch0-0/P1
-------------------------------------------------------
link_down_counter=0x00000005
symbol_error_counter=0x00000100
port_xmit_data=0xffffffff
port_xmit_data_extended=0x0000001000000000
port_xmit_wait=NA
