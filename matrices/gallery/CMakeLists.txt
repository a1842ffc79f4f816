add_library(vpgcr_gallery OBJECT assembly.cpp gallery.cpp media.cpp mesh.cpp second_order_element.cpp unknowns.cpp)
target_link_libraries(vpgcr_gallery PUBLIC vpgcr_settings)
