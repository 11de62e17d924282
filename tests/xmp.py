"""Made-up XMP packets."""

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPRI": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
}


def packet(elements="", attributes=""):
    declared = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in NAMESPACES.items())
    description = f'<rdf:Description rdf:about="" {attributes}>{elements}</rdf:Description>'
    return f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF {declared}>{description}</rdf:RDF></x:xmpmeta>'.encode()


def bag(field, *texts):
    return f"<{field}><rdf:Bag>{''.join(f'<rdf:li>{text}</rdf:li>' for text in texts)}</rdf:Bag></{field}>"


def mwg_face(name, left, top, width, height):
    area = f'stArea:x="{left + width / 2}" stArea:y="{top + height / 2}" stArea:w="{width}" stArea:h="{height}"'
    face = f'<rdf:Description mwg-rs:Name="{name}" mwg-rs:Type="Face"><mwg-rs:Area {area}/></rdf:Description>'
    return f'<mwg-rs:Regions rdf:parseType="Resource">{bag("mwg-rs:RegionList", face)}</mwg-rs:Regions>'


def microsoft_face(name, *rectangle):
    face = f'<rdf:Description MPReg:PersonDisplayName="{name}" MPReg:Rectangle="{", ".join(map(str, rectangle))}"/>'
    return f'<MP:RegionInfo rdf:parseType="Resource">{bag("MPRI:Regions", face)}</MP:RegionInfo>'
