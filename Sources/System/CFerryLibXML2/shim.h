#include <libxml/xmlversion.h>

// Keeps out the system's ICU headers, which clash with Foundation's copy in any program that imports both modules.
// They only add fields to the end of libxml2's encoding handler, which is never touched here.
#undef LIBXML_ICU_ENABLED

#include <libxml/HTMLparser.h>
#include <libxml/encoding.h>
#include <libxml/entities.h>
#include <libxml/parser.h>
#include <libxml/tree.h>

// The error became const in libxml2 2.12, and Swift cannot spell one function type that suits both.
static inline void ferry_xml_set_error_handler(xmlSAXHandler *handler, void (*report)(void *, const xmlError *)) {
    handler->serror = (xmlStructuredErrorFunc)report;
}

// Newer versions of libxml2 limit entity expansion to five times the input, even with XML_PARSE_HUGE.
static inline void ferry_xml_lift_amplification_limit(xmlParserCtxtPtr context) {
#if LIBXML_VERSION >= 21200
    xmlCtxtSetMaxAmplification(context, ~0u);
#endif
}

// Newer versions of libxml2 deprecate the field in favor of a function.
static inline int ferry_xml_is_stopped(xmlParserCtxtPtr context) {
#if LIBXML_VERSION >= 21400
    return xmlCtxtIsStopped(context);
#else
    return context->disableSAX != 0;
#endif
}

// Swift cannot use xmlMalloc, which is a mutable global.
static inline int ferry_xml_can_allocate(size_t size) {
    void *block = xmlMalloc(size);
    if (!block) return 0;
    xmlFree(block);
    return 1;
}

// Newer versions of libxml2 deprecate what the next three use, and offer nothing in its place.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations"

// The code point of one of HTML 4's entities, or zero.
static inline unsigned ferry_html_entity(const xmlChar *name) {
    const htmlEntityDesc *entity = htmlEntityLookup(name);
    return entity ? entity->value : 0;
}

// False in a start tag and in the DOCTYPE.
static inline int ferry_xml_is_in_content(xmlParserCtxtPtr context) { return context->instate == XML_PARSER_CONTENT; }

static inline int ferry_xml_follows_reference(xmlParserCtxtPtr context) {
    return context->input && context->input->cur > context->input->base && context->input->cur[-1] == ';';
}

#pragma clang diagnostic pop

#ifdef __APPLE__
#include <string.h>

static inline void *ferry_memmem(const void *bytes, size_t count, const void *marker, size_t length) {
    return memmem(bytes, count, marker, length);
}
#else
// Two calls of the C library that FerryXML needs, and that Swift's Glibc module hides behind _GNU_SOURCE.
extern void *ferry_memmem(const void *, size_t, const void *, size_t) __asm__("memmem");
extern int ferry_pthread_getattr(unsigned long, void *) __asm__("pthread_getattr_np");
#endif

// The address of a local would not do: under the address sanitizer, that lies on the heap.
static inline unsigned long ferry_stack_pointer(void) { return (unsigned long)__builtin_frame_address(0); }
