#define _GNU_SOURCE
#include "CFerryUDP.h"

#ifdef __linux__
#include <errno.h>
#include <netinet/in.h>
#include <netinet/udp.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
} control_buffer;

static void set_option(int socket, int level, int name, int value) {
    setsockopt(socket, level, name, &value, sizeof value);
}

void ferry_udp_configure(int socket) {
    set_option(socket, SOL_UDP, UDP_GRO, 1);
    set_option(socket, SOL_SOCKET, SO_RCVBUF, 4 << 20);
    // QUIC finds the path's MTU by itself (RFC 9000 14).
    set_option(socket, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_PROBE);
    set_option(socket, IPPROTO_IPV6, IPV6_MTU_DISCOVER, IPV6_PMTUDISC_PROBE);
}

int ferry_udp_receive(int socket, void *slots, ferry_udp_message *messages) {
    struct mmsghdr headers[ferry_udp_batch_size];
    struct iovec vectors[ferry_udp_batch_size];
    control_buffer controls[ferry_udp_batch_size];
    for (int index = 0; index < ferry_udp_batch_size; index++) {
        vectors[index] = (struct iovec){(char *)slots + index * ferry_udp_slot_size, ferry_udp_slot_size};
        headers[index].msg_hdr = (struct msghdr){
            .msg_iov = &vectors[index],
            .msg_iovlen = 1,
            .msg_control = &controls[index],
            .msg_controllen = sizeof controls[index],
        };
    }
    int count = recvmmsg(socket, headers, ferry_udp_batch_size, 0, NULL);
    for (int index = 0; index < count; index++) {
        int segment_size = 0;
        struct cmsghdr *control = CMSG_FIRSTHDR(&headers[index].msg_hdr);
        if (control && control->cmsg_level == SOL_UDP && control->cmsg_type == UDP_GRO) {
            memcpy(&segment_size, CMSG_DATA(control), sizeof segment_size);
        }
        messages[index] = (ferry_udp_message){headers[index].msg_len, segment_size > 0 ? segment_size : ferry_udp_slot_size};
    }
    return count < 0 ? -errno : count;
}

int ferry_udp_send(int socket, const void *bytes, long count, long segment_size) {
    struct iovec vector = {(void *)bytes, count};
    struct msghdr header = {.msg_iov = &vector, .msg_iovlen = 1};
    control_buffer control = {0};
    if (count > segment_size) {
        uint16_t size = segment_size;
        control.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof size), .cmsg_level = SOL_UDP, .cmsg_type = UDP_SEGMENT};
        memcpy(CMSG_DATA(&control.header), &size, sizeof size);
        header.msg_control = &control;
        header.msg_controllen = CMSG_SPACE(sizeof size);
    }
    return sendmsg(socket, &header, 0) < 0 ? -errno : 0;
}
#endif
