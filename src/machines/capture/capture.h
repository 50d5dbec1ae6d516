/* Recording the frames that cross chosen ports, for a file that Wireshark reads. */
#pragma once

#include "config/settings.h"
#include "engine/world.h"
#include "fabric/fabric.h"
#include "machines/capture/pcap_file.h"

#define WEFT_CAPTURE_SETTINGS(section)                                                             \
    { section ".capture.file", WEFT_SETTING_PATH, "", .is_output = true,                           \
      .help = "a .pcap file to write, with the packets that cross the captured ports" },           \
        { section ".capture.ports", WEFT_SETTING_TEXT, "0", .needs = section ".capture.file",      \
          .help = "hosts, or switch ports such as leaf0[3], with commas between" },                \
        { section ".capture.start",                                                                \
          WEFT_SETTING_TIME,                                                                       \
          "0ns",                                                                                   \
          0,                                                                                       \
          1e18,                                                                                    \
          .needs = section ".capture.file",                                                        \
          .help = "simulated time from which packets are captured" },                              \
    {                                                                                              \
        section ".capture.packets", WEFT_SETTING_COUNT, "1000", 1, 1e5,                            \
            .needs = section ".capture.file",                                                      \
            .help = "most packets in the file; the earliest are kept"                              \
    }

typedef struct WeftCapturePlan WeftCapturePlan;
typedef struct WeftCapture WeftCapture;

/* Begins a machine's own record of a frame. That holds enough to build its bytes, which waits until
 * it is known to be among the earliest. */
typedef struct {
    WeftTime time_ps;
    uint32_t port;
    uint32_t interface; /* 2n leaving the nth of the chosen ports, and 2n + 1 towards it */
} WeftSighting;

typedef struct {
    size_t sighting_bytes;
    WeftPcapFile *(*open)(void);
    void (*add)(WeftPcapFile *file, const void *context, const WeftSighting *sighting);
} WeftCaptureFormat;

/* Sets *plan, to be freed with g_free, if the section's settings name a file. They must outlive it.
 */
bool weft_plan_capture(const char *section, const WeftFabric *fabric, const WeftSettings *settings,
                       WeftCapturePlan **plan, GError **error);

/* NULL without a plan. The context is for the format. */
WeftCapture *weft_capture_new(const WeftCapturePlan *plan, uint32_t partition_count,
                              const WeftCaptureFormat *format, const void *context);
void weft_capture_free(WeftCapture *capture);

/* A frame starts on the link that leaves a port. Returns a zeroed record to fill in, or NULL. */
void *weft_capture_note(WeftCapture *capture, uint32_t partition, uint32_t port, WeftTime time_ps);
/* The record of a frame that was noted, or NULL if none is kept. */
void *weft_capture_find(WeftCapture *capture, uint32_t partition, uint32_t port, WeftTime time_ps);

/* Writes the file, and adds `capture` to the result. It is collective, and takes NULL. */
bool weft_capture_finish(WeftCapture *capture, const WeftWorld *world, json_t *result,
                         GError **error);
