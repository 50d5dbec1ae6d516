/* Takes messages between the hosts of one node to the node's links, behind any endpoints. */
#pragma once

#include "transport/state.h"

void weft_node_mail_open(WeftTransport *transport, WeftNetwork *network);

/* weft_transport_sender, once the messages that stay in the node have gone their own way. */
WeftSender *weft_node_mail_divert(WeftTransport *transport, uint32_t partition, uint32_t host,
                                  uint32_t traffic_class, WeftSender *sender);

/* Sends what the sources keep apart for the node. Returns whether they had any that could go. */
bool weft_node_mail_collect(WeftTransport *transport, uint32_t partition, uint32_t host);
