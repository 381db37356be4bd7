// Sends and receives many datagrams in one system call, on a connected UDP socket.

// One message, which the kernel may have joined from datagrams of `segment_size` bytes. The last may be shorter.
typedef struct {
    long count;
    long segment_size;
} ferry_udp_message;

enum { ferry_udp_batch_size = 16, ferry_udp_slot_size = 64 * 1024 };

// Asks for joined datagrams, a large receive buffer and no fragmentation. A system may refuse any of them.
void ferry_udp_configure(int socket);

// Fills up to `ferry_udp_batch_size` messages, each in its own slot of `slots`. Returns their number, or -errno.
int ferry_udp_receive(int socket, void *slots, ferry_udp_message *messages);

// Sends `count` bytes as datagrams of `segment_size` bytes. Returns 0, or -errno.
int ferry_udp_send(int socket, const void *bytes, long count, long segment_size);
