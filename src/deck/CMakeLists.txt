add_layer(deck
    SOURCES check.c document.c forms.c keys.c lists.c load.c map.c regions.c text.c types.c write.c
    USES layer_process external::jansson
    PRIVATE external::yaml $<TARGET_NAME_IF_EXISTS:external::iconv>)
